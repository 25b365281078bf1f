"""The command line: `python -m ordmap_polars sql`."""

import argparse
import sys

from ordmap_polars._duckdb.macros import read_macros


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ordmap_polars")
    commands = parser.add_subparsers(required=True)
    sql = commands.add_parser("sql", help="print the portable DuckDB macros")
    sql.add_argument("--persistent", action="store_true", help="store the macros in the database")
    sys.stdout.buffer.write(read_macros(parser.parse_args().persistent).encode())


if __name__ == "__main__":
    main()
