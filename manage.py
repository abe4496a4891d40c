#!/usr/bin/env python3
from annotator.cli import main

if __name__ == "__main__":
    main()
