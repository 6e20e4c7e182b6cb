import sys

from seq2seq.cli import main

if __name__ == "__main__":
    sys.exit(main(["app", *sys.argv[1:]]))
