import typer

app = typer.Typer(help="Grades, from the final.", no_args_is_help=True)
