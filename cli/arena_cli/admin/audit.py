import typer

app = typer.Typer(help="The log of every change.", no_args_is_help=True)
