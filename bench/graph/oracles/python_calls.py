"""Prints what pyright says each call in a Python corpus reaches.

Usage: python3 python_calls.py CORPUS NODE_MODULES
The output is one JSON object a file, as ../score.go reads it.
"""

import ast
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tokenize
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

Json = dict[str, Any]
Function = ast.FunctionDef | ast.AsyncFunctionDef
Declaration = Function | ast.ClassDef
Name = ast.Name | ast.Attribute
Place = tuple[Path, int, int]  # a line counts from 1, and a column from 0

BATCH = 100  # questions that fit in a pipe


class Pyright:
    """A language server on standard input and output."""

    def __init__(self, root: Path, modules: Path, typeshed: Path) -> None:
        command = ["node", str(modules / "pyright" / "langserver.index.js"), "--stdio"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.opened: set[Path] = set()
        folders = [{"uri": root.as_uri(), "name": "corpus"}]
        able = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}  # so it checks only what is asked
        self.ask("initialize", [{"rootUri": root.as_uri(), "workspaceFolders": folders, "capabilities": able}])
        self.send({"method": "initialized", "params": {}})
        settings = {"python": {"analysis": {"typeshedPaths": [str(typeshed)]}}}
        self.send({"method": "workspace/didChangeConfiguration", "params": {"settings": settings}})

    def send(self, message: Json) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method: str, questions: list[Json]) -> list[Any]:
        assert self.process.stdout
        answers: dict[int, Any] = {}
        for first in range(0, len(questions), BATCH):
            for i, params in enumerate(questions[first : first + BATCH], first):
                self.send({"id": i, "method": method, "params": params})
            while len(answers) < min(len(questions), first + BATCH):
                length = int(self.process.stdout.readline().split(b":")[1])
                self.process.stdout.readline()
                message = json.loads(self.process.stdout.read(length))
                if "error" in message:
                    raise RuntimeError(message["error"])
                if "method" not in message:
                    answers[message["id"]] = message["result"]
                elif "id" in message:
                    self.send({"id": message["id"], "result": None})
        return [answers[i] for i in range(len(questions))]

    def places(self, method: str, file: Path, lines: list[str], names: list[Name]) -> list[list[Place]]:
        document = {"uri": file.as_uri()}
        if file not in self.opened:
            self.opened.add(file)
            whole = {**document, "languageId": "python", "version": 1, "text": "\n".join(lines)}
            self.send({"method": "textDocument/didOpen", "params": {"textDocument": whole}})
        questions = [{"textDocument": document, "position": position(name, lines)} for name in names]
        return [
            [place_of(location) for location in found or []] for found in self.ask(f"textDocument/{method}", questions)
        ]


def place_of(location: Json) -> Place:
    start = location["range"]["start"]
    return Path(unquote(urlparse(location["uri"]).path)), start["line"] + 1, start["character"]


def position(name: Name, lines: list[str]) -> Json:
    """Returns the place of a name's last letter, as the protocol counts."""
    line = (name.end_lineno or name.lineno) - 1
    before = lines[line].encode()[: name.end_col_offset].decode()
    return {"line": line, "character": len(before.encode("utf-16-le")) // 2 - 1}


def span(node: Declaration) -> tuple[int, int]:
    return min([node.lineno] + [d.lineno for d in node.decorator_list]), node.end_lineno or node.lineno


def outermost(node: ast.AST) -> list[tuple[int, int]]:
    if isinstance(node, Function):
        return [span(node)]
    return [s for child in ast.iter_child_nodes(node) for s in outermost(child)]


class Corpus:
    """The files, and what pyright makes of their calls."""

    def __init__(self, root: Path, server: Pyright) -> None:
        self.root, self.server = root, server
        self.lines: dict[Path, list[str]] = {}
        self.trees: dict[Path, ast.Module] = {}
        self.declared: dict[Place, Json] = {}
        self.aliases: dict[Place, Name] = {}  # the right of "other_name = name"
        self.meanings: dict[Place, list[Place]] = {}  # of the aliases that have been followed
        for file in sorted(root.rglob("*.py")):
            try:
                with tokenize.open(file) as opened:
                    text = opened.read()
                self.trees[file], self.lines[file] = ast.parse(text), text.split("\n")
            except (SyntaxError, UnicodeDecodeError):
                print(f"{file} does not parse, and is left out", file=sys.stderr)
                continue
            for node in ast.walk(self.trees[file]):
                if isinstance(node, Declaration):
                    keyword = re.search(r"(def|class)\s+", self.lines[file][node.lineno - 1])
                    column = keyword.end() if keyword else 0
                    self.declared[file, node.lineno, column] = self.target(file, node.name, span(node))
                elif isinstance(node, ast.Assign) and isinstance(node.value, Name):
                    for left in node.targets:
                        dot = len(left.attr) if isinstance(left, ast.Attribute) else 0
                        column = (left.end_col_offset or 0) - dot if dot else left.col_offset
                        self.aliases[file, left.lineno, column] = node.value

    def target(self, file: Path, name: str, lines: tuple[int, int]) -> Json:
        return {"path": file.relative_to(self.root).as_posix(), "name": name, "lines": lines}

    def aliased(self, place: Place) -> list[Place]:
        """Returns the definitions of whatever the variable at a place is another name for."""
        if place in self.aliases:
            file, name = place[0], self.aliases.pop(place)
            [found] = self.server.places("definition", file, self.lines[file], [name])
            self.meanings[place] = found + [q for p in found for q in self.aliased(p)]
        return self.meanings.get(place, [])

    def calls(self, file: Path) -> list[Json]:
        callees = [n.func for n in ast.walk(self.trees[file]) if isinstance(n, ast.Call) and isinstance(n.func, Name)]
        definitions = self.server.places("definition", file, self.lines[file], callees)
        return [self.call(file, callee, places) for callee, places in zip(callees, definitions)]

    def call(self, file: Path, callee: Name, places: list[Place]) -> Json:
        name = callee.id if isinstance(callee, ast.Name) else callee.attr
        required = any(p in self.declared for p in places)
        places = places + [q for p in places for q in self.aliased(p)]
        variables = [p for p in places if p[0] in self.trees and p not in self.declared]
        if variables:  # one may hold a class
            places += self.server.places("typeDefinition", file, self.lines[file], [callee])[0]
        targets = [self.declared[p] for p in places if p in self.declared]
        targets += [self.target(path, name, (line, line)) for path, line, _ in variables]
        return {"line": callee.end_lineno, "name": name, "known": bool(places), "required": required, "targets": targets}


def copy_stubs(root: Path, modules: Path, typeshed: Path) -> None:
    """Copies the stubs of the standard library, but for the modules whose source is in the corpus."""
    needed = {"typing", "types", "abc", "collections", "_collections_abc", "dataclasses", "enum"}  # by the checker itself
    own = {path.stem for path in root.iterdir()} - needed
    stubs = modules / "pyright" / "dist" / "typeshed-fallback" / "stdlib"
    shutil.copytree(
        stubs, typeshed / "stdlib", ignore=lambda at, names: [n for n in names if Path(at) == stubs and Path(n).stem in own]
    )


def main(root: Path, modules: Path, typeshed: Path) -> None:
    copy_stubs(root, modules, typeshed)
    server = Pyright(root, modules, typeshed)
    try:
        corpus = Corpus(root, server)
        for file, tree in corpus.trees.items():
            path = file.relative_to(root).as_posix()
            print(json.dumps({"path": path, "functions": outermost(tree), "calls": corpus.calls(file)}), flush=True)
    finally:
        server.process.kill()
        server.process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(scratch))
