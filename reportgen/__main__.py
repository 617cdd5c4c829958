from reportgen import interpreter


def run() -> None:
    interpreter.tune()
    from reportgen.cli import main

    main()


if __name__ == "__main__":
    run()
