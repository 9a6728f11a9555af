"""One module for each command, named after it: `dead_letters.py` is `dead-letters`, `import_.py` is `import`.

A module defines `command`: a function, or a `typer.Typer` for a group of subcommands. `--help` imports every
module, so at the top they import only `typer`, `shophand_cli.options` and `shophand_cli.lifetime`. `token.py`
is a short example.
"""
