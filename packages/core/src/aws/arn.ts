export interface Place {
  region?: string
  account?: string
}

/** Where an ARN says that its resource is. A plain name says nothing. */
export function placeIn(nameOrArn: string): Place {
  const [, region, account] = /^(?:arn:[\w-]+:[\w-]+:([\w-]+):)?(\d{12}):/.exec(nameOrArn) ?? []
  return { region, account }
}
