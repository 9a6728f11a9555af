"""The packs that come with Shophand. Each is registered in the `shophand.packs` entry point group."""
