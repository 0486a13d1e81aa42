import typer

app = typer.Typer(help="The class list, which links accounts to student ids.", no_args_is_help=True)
