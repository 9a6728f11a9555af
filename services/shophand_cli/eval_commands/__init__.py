"""One module for each subcommand of `shophand eval`, under the same rules as `shophand_cli.commands`."""
