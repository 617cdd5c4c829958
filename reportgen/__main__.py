from reportgen import interpreter


def run() -> None:
    interpreter.restart_if_ascii()
    interpreter.tune()
    from reportgen.cli import main

    main()


if __name__ == "__main__":
    run()
