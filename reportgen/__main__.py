import sys
import traceback

from reportgen import interpreter
from reportgen.errors import OUR_FAULT


def run() -> None:
    interpreter.restart_if_ascii()
    interpreter.tune()
    try:
        from reportgen.cli import main
    except Exception:  # noqa: BLE001 - a broken installation must not exit 1, as a failed rule does
        traceback.print_exc()
        sys.exit(OUR_FAULT)

    main(windows_expand_args=False)  # click would expand the patterns and rules of options too


if __name__ == "__main__":
    run()
