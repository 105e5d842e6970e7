"""`unbraid completion`."""

from typing import Annotated, Literal

from cyclopts import Parameter

Shell = Literal["bash", "zsh", "fish", "powershell"]


def completion(shell: Annotated[Shell, Parameter(help="The shell to write it for.")], /) -> None:
    """Print a script that completes commands and options on Tab.

    Example: unbraid completion bash > ~/.local/share/bash-completion/completions/unbraid
    """
    from unbraid.cli.main import app

    print(app.generate_completion(shell=shell))
    if shell == "zsh":  # Its header works only in a file that compinit finds, not when sourced.
        print("compdef _cyclopts_unbraid unbraid")
