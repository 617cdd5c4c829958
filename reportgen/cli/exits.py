"""How each kind of failure ends a command."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import click

from reportgen.cli.console import as_a_line, complain, remark
from reportgen.errors import BAD_INPUT, INTERRUPTED, OUR_FAULT, InputError


@contextmanager
def with_exit_codes() -> Iterator[None]:
    """Ends each kind of failure with its own code. Python's 1 would pass for a failed rule."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.UsageError as error:
        raise click.UsageError(as_a_line(error.format_message()), error.ctx) from None
    except InputError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
    except MemoryError:
        complain("There is not enough memory. Free some, or give fewer models at once.")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        remark("Interrupted.")
        sys.exit(INTERRUPTED)
    except Exception:  # noqa: BLE001
        remark(traceback.format_exc())
        complain(
            "This is a fault in reportgen or its installation, and no verdict on the model. "
            "Please report it with the lines above."
        )
        sys.exit(OUR_FAULT)
