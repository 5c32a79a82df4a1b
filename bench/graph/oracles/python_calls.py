"""Prints what pyright says each call in a Python corpus reaches.

Usage: python3 python_calls.py CORPUS NODE_MODULES
The output is one JSON object a file, as ../score.go reads it.
"""

import ast
import json
import subprocess
import sys
import tokenize
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

Json = dict[str, Any]
Function = ast.FunctionDef | ast.AsyncFunctionDef
Declaration = Function | ast.ClassDef


class Pyright:
    """A language server on standard input and output."""

    def __init__(self, root: Path, modules: Path) -> None:
        command = ["node", str(modules / "pyright" / "langserver.index.js"), "--stdio"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last = 0
        folders = [{"uri": root.as_uri(), "name": "corpus"}]
        self.ask("initialize", {"rootUri": root.as_uri(), "workspaceFolders": folders, "capabilities": {}})
        self.send({"method": "initialized", "params": {}})
        self.send({"method": "workspace/didChangeConfiguration", "params": {"settings": {}}})

    def send(self, message: Json) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method: str, params: Json) -> Any:
        assert self.process.stdout
        self.last += 1
        self.send({"id": self.last, "method": method, "params": params})
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if "method" not in message:
                if "error" in message:
                    raise RuntimeError(message["error"])
                return message["result"]
            if "id" in message:
                self.send({"id": message["id"], "result": None})

    def places(self, method: str, file: Path, line: int, column: int) -> list[tuple[Path, int]]:
        position = {"line": line - 1, "character": column}
        found = self.ask(f"textDocument/{method}", {"textDocument": {"uri": file.as_uri()}, "position": position})
        return [(Path(unquote(urlparse(f["uri"]).path)), f["range"]["start"]["line"] + 1) for f in found or []]


def span(node: Declaration) -> tuple[int, int]:
    return min([node.lineno] + [d.lineno for d in node.decorator_list]), node.end_lineno or node.lineno


def outermost(node: ast.AST) -> list[tuple[int, int]]:
    if isinstance(node, Function):
        return [span(node)]
    return [s for child in ast.iter_child_nodes(node) for s in outermost(child)]


def main(root: Path, modules: Path) -> None:
    sources: dict[Path, tuple[list[str], ast.Module]] = {}
    for file in sorted(root.rglob("*.py")):
        try:
            with tokenize.open(file) as text:
                source = text.read()
            sources[file] = source.split("\n"), ast.parse(source)
        except (SyntaxError, UnicodeDecodeError):
            print(f"{file} does not parse, and is left out", file=sys.stderr)
    declared = {
        (file, node.lineno): {"path": file.relative_to(root).as_posix(), "name": node.name, "lines": span(node)}
        for file, (_, tree) in sources.items()
        for node in ast.walk(tree)
        if isinstance(node, Declaration)
    }
    server = Pyright(root, modules)
    for file, (lines, tree) in sources.items():
        calls: list[Json] = []
        for node in ast.walk(tree):
            if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Name | ast.Attribute):
                continue
            name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
            line = node.func.end_lineno or node.lineno
            before = lines[line - 1].encode()[: node.func.end_col_offset].decode()
            column = len(before.encode("utf-16-le")) // 2 - 1
            places = server.places("definition", file, line, column)
            targets = [declared[p] for p in places if p in declared]
            call = {"line": line, "name": name, "known": bool(places), "required": bool(targets), "targets": targets}
            if not targets and any(path in sources for path, _ in places):  # a variable: what does it hold?
                held = server.places("typeDefinition", file, line, column)
                call["targets"] = [declared[p] for p in held if p in declared]
                call["targets"] += [
                    {"path": path.relative_to(root).as_posix(), "name": name, "lines": (at, at)}
                    for path, at in places
                    if path in sources
                ]
            calls.append(call)
        print(json.dumps({"path": file.relative_to(root).as_posix(), "functions": outermost(tree), "calls": calls}))
    server.process.kill()
    server.process.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
