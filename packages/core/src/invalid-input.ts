/** Input that was refused before any call to AWS. Each problem is one line. */
export class InvalidInput extends Error {
  override name = 'InvalidInput'
  constructor(readonly problems: string[]) {
    super(problems.join('\n'))
  }
}
