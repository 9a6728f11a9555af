"""Every `APIRouter` in a module of this package is served."""
