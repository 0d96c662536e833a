// Edits one token of a TypeScript file for each throw of the dice, and prints the edits that change the emitted code.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/** @typedef {import('typescript').Node} Node */
/** @typedef {{ start: number, text: string, kind: number }} Token */

/** @type {typeof import('typescript')} */
const ts = createRequire(import.meta.url)('typescript');
const compilerOptions = { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, jsx: ts.JsxEmit.React };

/** Tokens that may stand in one another's place. */
const FAMILIES = [
  '+ - * / % ** & | ^ << >> >>> && || ?? == != === !== < > <= >= in instanceof ,',
  '= += -= *= ||= &&= ??=',
  '! - + ~ ++ -- typeof void await delete yield new ...',
  'const let var using',
  'public private protected readonly static declare abstract override accessor async get set',
  'true false null undefined this',
  'break continue return throw',
  'of in',
  'extends implements',
  '. ?. !.',
  'if while',
  'class interface enum namespace',
].map((family) => family.split(' '));
const INSERTIONS = [...'async static export default type declare readonly const get await new * ! ? ?. ... , ; () []'.split(' '), '\n'];

/** @type {(path: string, text: string) => import('typescript').SourceFile} */
const parse = (path, text) => ts.createSourceFile(path, text, ts.ScriptTarget.ESNext, true);

/** @type {(node: Node) => Token[]} */
function tokens(node) {
  if (ts.isJSDoc(node)) return [];
  const children = node.getChildren();
  if (children.length > 0) return children.flatMap(tokens);
  return node.getWidth() > 0 ? [{ start: node.getStart(), text: node.getText(), kind: node.kind }] : [];
}

/**
 * A syntax tree as text, without what is only layout: parentheses, quotes, commas and semicolons.
 * @type {(node: Node) => string}
 */
function shape(node) {
  if (ts.isParenthesizedExpression(node)) return shape(node.expression);
  if (ts.isIdentifier(node) || ts.isLiteralExpression(node)) return `${node.kind}${JSON.stringify(node.text)}`;
  if (node.kind === ts.SyntaxKind.SemicolonClassElement) return '';
  if (ts.isEmptyStatement(node) && 'statements' in node.parent) return '';
  const isLayout = (/** @type {Node} */ child) =>
    ts.isJSDoc(child) || (child.kind !== ts.SyntaxKind.SyntaxList && /^[(),;]$/.test(ts.tokenToString(child.kind) ?? ''));
  const children = node.getChildren();
  if (children.length === 0) return node.kind === ts.SyntaxKind.SyntaxList ? '' : node.getText() || String(node.kind);
  const inside = children.filter((child) => !isLayout(child)).map(shape).join('');
  return node.kind === ts.SyntaxKind.SyntaxList ? inside : `${node.kind}${ts.isOptionalChain(node) ? '?' : ''}(${inside})`;
}

/**
 * Modifiers that the compiler refuses only when it checks types: `declare` with a body, and `async` on a field.
 * @type {(node: Node) => boolean | undefined}
 */
function hasMisplacedModifier(node) {
  const has = (/** @type {number} */ kind) => ts.canHaveModifiers(node) && node.modifiers?.some((it) => it.kind === kind);
  if (ts.isFunctionDeclaration(node) && node.body && has(ts.SyntaxKind.DeclareKeyword)) return true;
  if (ts.isPropertyDeclaration(node) && has(ts.SyntaxKind.AsyncKeyword)) return true;
  return ts.forEachChild(node, hasMisplacedModifier);
}

/**
 * The shape of the emitted code, or null if the text does not parse.
 * @type {(path: string, text: string) => string | null}
 */
function emitted(path, text) {
  let output;
  try {
    output = ts.transpileModule(text, { compilerOptions, fileName: path, reportDiagnostics: true });
  } catch {
    // Some malformed code trips the compiler's own assertions.
    return null;
  }
  return output.diagnostics?.length ? null : shape(parse('emitted.js', output.outputText));
}

/** @type {(token: Token, all: Token[], how: number, which: number) => string} */
function replacement(token, all, how, which) {
  const pick = (/** @type {string[]} */ texts) => texts[which % texts.length];
  const family = FAMILIES.filter((family) => family.includes(token.text)).flat();
  if (how % 4 === 0) return ' ';
  if (how % 4 === 1) return ` ${pick(INSERTIONS)} ${token.text}`;
  if (family.length > 0) return ` ${pick(family)} `;
  return pick(all.filter((other) => other.kind === token.kind).map((other) => other.text));
}

/** @type {{ files: [string, string][], dice: number[][] }} */
const { files, dice } = JSON.parse(readFileSync(0, 'utf8'));
const sources = files
  .map(([path, base]) => ({ path, base, all: tokens(parse(path, base)), before: emitted(path, base) }))
  .filter(({ all, before }) => all.length > 0 && before !== null);
const mutants = dice.flatMap(([where, how, which], index) => {
  const { path, base, all, before } = sources[index % sources.length];
  const token = all[where % all.length];
  const head = base.slice(0, token.start) + replacement(token, all, how, which) + base.slice(token.start + token.text.length);
  const after = head === base ? null : emitted(path, head);
  const line = (/** @type {string} */ text) => JSON.stringify(text.slice(Math.max(0, token.start - 60), token.start + 60));
  if (after === null || after === before || hasMisplacedModifier(parse(path, head))) return [];
  return [{ path, base, head, edit: `- ${line(base)}\n+ ${line(head)}` }];
});
process.stdout.write(JSON.stringify(mutants));
