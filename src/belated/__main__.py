"""`python -m belated`."""

from belated.cli import main

if __name__ == "__main__":
    main()
