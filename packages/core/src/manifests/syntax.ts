import { Composer, type CST, type Document, type ErrorCode, Lexer, type LineCounter, Parser } from 'yaml'

const DEEPEST = 64

/** Something wrong at an offset in the text. Its words never quote the text, which may be a Secret's. */
export class Flaw extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message)
  }
}

/** In place of the messages in which the parser quotes the text. */
const OWN_WORDS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'has a backslash that is no escape. Use single quotes.',
  BAD_SCALAR_START: 'starts with a character that YAML reserves. Quote it.',
  TAG_RESOLVE_FAILED: 'starts with !, which YAML takes for a tag. Quote it.',
  UNEXPECTED_TOKEN:
    'is not valid YAML here. Check the indentation and the brackets, and quote text that starts with a symbol.',
}

/** What comes along from a web page or a chat, and that the parser's own words would not name. */
const PASTED: [sign: RegExp, cause: string][] = [
  [/^\s*```/, 'is a Markdown fence. Remove it.'],
  [/\u00a0/, 'has a no-break space on its line. Replace that with a plain one.'],
]

/** The documents in a text, as syntax trees. Throws `Flaw`. */
export function* composeDocuments(text: string, lines: LineCounter): Generator<Document.Parsed> {
  // The parser's own check for repeated keys takes quadratic time.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'error' })
  for (const document of composer.compose(tokensOf(text, lines))) {
    const [error] = document.errors
    if (error) {
      const [line = ''] = text.slice(text.lastIndexOf('\n', error.pos[0] - 1) + 1).split('\n', 1)
      const [, pasted] = PASTED.find(([sign]) => sign.test(line)) ?? []
      throw new Flaw(error.pos[0], pasted ?? OWN_WORDS[error.code] ?? error.message)
    }
    yield document
  }
}

/** Depth is checked while parsing, so that the rest of a text that is too deep is never read. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine)
  lines.addNewLine(0)
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme)
    const { stack, offset } = parser
    if (stack.length > DEEPEST && stack.filter((token) => 'items' in token).length > DEEPEST) {
      throw new Flaw(offset - 1, `is nested deeper than the limit of ${DEEPEST} levels`)
    }
  }
  yield* parser.end()
}
