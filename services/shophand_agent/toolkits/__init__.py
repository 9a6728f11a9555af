"""The built-in tools. Every `Toolkit` declared in a module here is found on start."""
