from shophand_cli.main import app

app(prog_name="shophand")
