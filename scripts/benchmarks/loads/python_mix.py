"""Varied work for the interpreter, with shallow and deep C stacks. The argument is in CPU seconds."""

import ast
import inspect
import json
import pickle
import random
import re
import sys
import time
import zlib
from collections import Counter
from fractions import Fraction

CPU_SECONDS = int(sys.argv[1]) if sys.argv[1:] else 5


def tree(depth: int) -> dict[str, object]:
    children = [tree(depth - 1) for _ in range(3 if depth else 0)]
    return {"name": f"node {depth}", "weight": depth / 7, "children": children}


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def serialise() -> None:
    data = json.loads(json.dumps(tree(6)))
    pickle.loads(zlib.decompress(zlib.compress(pickle.dumps(data))))


def search(text: str) -> None:
    Counter(word.lower() for word in re.findall(r"[A-Za-z_]\w+", text)).most_common(10)
    re.sub(r"\d+", lambda match: hex(int(match[0])), text)


def calculate(generator: random.Random) -> None:
    sorted((generator.random() for _ in range(5000)), key=lambda value: -value)
    sum(Fraction(1, n) for n in range(1, 300))
    fibonacci(20)


def main() -> None:
    print("start", flush=True)
    source = inspect.getsource(json.decoder)
    generator = random.Random(1)
    while time.process_time() < CPU_SECONDS:
        serialise()
        search(source)
        calculate(generator)
        compile(ast.parse(source), "source", "exec")
    print("end", flush=True)


if __name__ == "__main__":
    main()
