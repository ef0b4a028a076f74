"""Reject a single-value option that is given more than once. Typer would keep only the last value."""

from collections import Counter
from typing import Any

from typer.core import TyperGroup, TyperOption

from equimt_core.errors import InputError


class RepeatCheckingGroup(TyperGroup):
    """The root command group. It checks the arguments of every command below it."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        """Resolve the command in `args` within `ctx`. Raise InputError if a single-value option is repeated."""
        command: Any = self
        remaining_args = list(args)
        while isinstance(command, TyperGroup) and remaining_args and remaining_args[0] in command.commands:
            command = command.commands[remaining_args.pop(0)]
        # Resilient parsing leaves every other usage error to the command's own parser.
        parser = command.make_parser(command.context_class(command, resilient_parsing=True))
        _, _, occurrences = parser.parse_args(remaining_args)
        for option, count in Counter(occurrences).items():
            if count > 1 and isinstance(option, TyperOption) and _takes_single_value(option):
                names = "/".join([*option.opts, *option.secondary_opts])
                raise InputError(f"{names} takes one value, but was given {count} times")
        return super().resolve_command(ctx, args)


def _takes_single_value(option: TyperOption) -> bool:
    """Return whether a second occurrence could override the first. For a flag, only its negation can."""
    return bool(option.secondary_opts) if option.is_flag else not option.multiple
