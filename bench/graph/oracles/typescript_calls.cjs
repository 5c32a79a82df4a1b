// @ts-check
// Prints what the TypeScript compiler's checker says each call in a corpus reaches.
//
// Usage: node typescript_calls.cjs CORPUS NODE_MODULES
// The output is one JSON object a file, as ../score.go reads it. The nearest tsconfig at
// or above the corpus gives the options, so a corpus may be part of a larger repository.
'use strict';

const path = require('node:path');

/** @typedef {import('typescript').Node} Node */
/** @typedef {{path: string, name: string, lines: number[]}} Target */

const [root, modules] = process.argv.slice(2).map((arg) => path.resolve(arg));
/** @type {typeof import('typescript')} */
const ts = require(path.join(modules, 'typescript'));

const config = ts.findConfigFile(root, ts.sys.fileExists, 'tsconfig.base.json') ?? ts.findConfigFile(root, ts.sys.fileExists);
const configured = config
  ? ts.parseJsonConfigFileContent(ts.readConfigFile(config, ts.sys.readFile).config, ts.sys, path.dirname(config)).options
  : { module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler, strict: true };
const files = ts.sys.readDirectory(root, ['.ts', '.tsx', '.mts'], ['**/node_modules']);
const program = ts.createProgram(files, { target: ts.ScriptTarget.ESNext, ...configured, noEmit: true, composite: false, incremental: false });
const checker = program.getTypeChecker();

/** @param {Node} node @returns {number[]} its first and last lines */
function lines(node) {
  return [node.getStart(), node.getEnd()].map((at) => node.getSourceFile().getLineAndCharacterOfPosition(at).line + 1);
}

/** @param {Node} node @returns {boolean} whether it declares a function with a name */
function namesFunction(node) {
  if (ts.isVariableDeclaration(node) || ts.isPropertyDeclaration(node) || ts.isPropertyAssignment(node)) {
    return !!node.initializer && ts.isFunctionLike(node.initializer);
  }
  return ts.isFunctionDeclaration(node) || ts.isMethodDeclaration(node) || ts.isMethodSignature(node) ||
    ts.isConstructorDeclaration(node) || ts.isAccessor(node);
}

/** @param {Node | undefined} declaration @returns {Target[]} it, if it lies in the corpus and has a name */
function target(declaration) {
  if (!declaration || !files.includes(declaration.getSourceFile()?.fileName)) return []; // one that the checker made has no file
  if (ts.isConstructorDeclaration(declaration) || ts.isFunctionTypeNode(declaration)) declaration = declaration.parent;
  const name = ts.getNameOfDeclaration(/** @type {import('typescript').Declaration} */ (declaration));
  if (!name) return [];
  return [{ path: path.relative(root, declaration.getSourceFile().fileName), name: name.getText(), lines: lines(declaration) }];
}

/** @param {import('typescript').CallLikeExpression} call @param {Node} callee */
function describe(call, callee) {
  while (ts.isNonNullExpression(callee) || ts.isParenthesizedExpression(callee)) callee = callee.expression;
  const name = ts.isPropertyAccessExpression(callee) ? callee.name : callee;
  let symbol = checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const declarations = symbol?.declarations ?? [];
  return {
    line: lines(name)[0],
    name: name.getText().slice(0, 80),
    known: declarations.length > 0,
    required: declarations.some((d) => (namesFunction(d) || ts.isClassDeclaration(d)) && target(d).length > 0),
    targets: [...declarations, checker.getResolvedSignature(call)?.declaration].flatMap(target),
  };
}

for (const file of files) {
  /** @type {number[][]} */
  const functions = [];
  /** @type {ReturnType<typeof describe>[]} */
  const calls = [];
  /** @param {Node} node @param {boolean} inside whether a named function holds it */
  const visit = (node, inside) => {
    // Calls are placed by their lines, and a function of one line may share that with others.
    if (!inside && namesFunction(node) && lines(node)[0] < lines(node)[1]) functions.push(lines(node));
    if (ts.isCallExpression(node) || ts.isNewExpression(node)) calls.push(describe(node, node.expression));
    if (ts.isJsxOpeningLikeElement(node)) calls.push(describe(node, node.tagName));
    if (ts.isTaggedTemplateExpression(node)) calls.push(describe(node, node.tag));
    node.forEachChild((child) => visit(child, inside || namesFunction(node)));
  };
  const source = program.getSourceFile(file);
  if (source) visit(source, false);
  console.log(JSON.stringify({ path: path.relative(root, file), functions, calls }));
}
