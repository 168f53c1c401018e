"""Send a fresh server oversized bodies, then the largest usual ones. Prints a Markdown table. Needs Linux.

Usage: python benchmarks/service_limits.py
"""

import io
import json
import select
import socket
import time
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

import numpy as np
from doors_inputs import samples
from service_process import Server, serving

MIB = 2**20
CHUNKED = "Transfer-Encoding: chunked"
FORM = "Content-Type: multipart/form-data; boundary=part"
FILE_START = b'--part\r\nContent-Disposition: form-data; name="file"; filename="samples.csv"\r\n\r\n'


def gibibyte_of(piece: bytes, start: bytes = b'{"x": [') -> Iterator[bytes]:
    return chain([start], repeat(piece * (MIB // len(piece)), 1024))


def post(server: Server, name: str, path: str, pieces: Iterable[bytes], *headers: str) -> None:
    """Like curl, this stops sending once an answer has come."""
    peak, cpu, start = server.peak_megabytes(), server.cpu_seconds(), time.perf_counter()
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()
        )
        for piece in chain(pieces, [b""]):
            if select.select([connection], [], [], 0)[0]:
                break
            connection.sendall(b"%x\r\n%b\r\n" % (len(piece), piece) if CHUNKED in headers else piece)
        status = connection.makefile("rb").readline().split()[1].decode()
    seconds, cpu, growth = (
        time.perf_counter() - start,
        server.cpu_seconds() - cpu,
        server.peak_megabytes() - peak,
    )
    print(f"| {name} | {status} | {seconds:.2f} | {cpu:.2f} | {growth:.0f} |", flush=True)


def main() -> None:
    print("| Body | Status | Seconds | Server's CPU seconds | Rise of its peak MB |\n|---|---|---|---|---|")
    designs, number = "/v1/designs", b"-1.2345678901234567,"
    with serving() as server:
        post(server, "1 GiB with its length stated", designs, gibibyte_of(number), f"Content-Length: {2**30}")
        post(server, "1 GiB in chunks", designs, gibibyte_of(number), CHUNKED)
        post(server, "1 GiB in chunks, as a table", designs, gibibyte_of(number, FILE_START), CHUNKED, FORM)
        post(server, "1 GiB in chunks, to a tell", "/v1/studies/0/tell", gibibyte_of(number), CHUNKED)
        post(server, "Too many values", designs, gibibyte_of(b"0,"), CHUNKED)
        post(server, "Too many rows", designs, gibibyte_of(b"[0],"), CHUNKED)
        for rows, dimension in ((1000, 5000), (100_000, 50)):
            x, y, bounds = samples(rows, dimension)
            body = json.dumps({"x": x.tolist(), "y": y.tolist(), "bounds": bounds, "budget": 10_000}).encode()
            post(
                server, f"{rows:,} × {dimension:,} as JSON, {len(body) // MIB} MiB", designs, [body], CHUNKED
            )
    np.savetxt(table := io.BytesIO(), np.column_stack([x, y]), "%.17g", ",")
    with serving() as server:
        pieces = [FILE_START, table.getvalue(), b"\r\n--part--\r\n"]
        post(server, f"The same as CSV, {table.tell() // MIB} MiB", designs, pieces, CHUNKED, FORM)


if __name__ == "__main__":
    main()
