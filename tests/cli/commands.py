"""Every command of the program, and the options of those that do work."""

from unbraid.cli.main import app


def _commands(group=app, path=()):
    yield path, group
    for name in group:
        if not name.startswith("-"):
            yield from _commands(group[name], (*path, name))


def _options(command):
    arguments = command.assemble_argument_collection(
        default_parameter=app.default_parameter, parse_docstring=True
    )
    return {name: one for one in arguments for name in one.names if name[0] == "-" and one.show}


COMMANDS = dict(_commands())
OPTIONS = {" ".join(path): _options(one) for path, one in COMMANDS.items() if one.default_command}
