// Stands in for the Markdown parser's own decoder, which writes to innerHTML and so fails under Trusted Types.
const NAMED = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0" }));

export const decodeNamedCharacterReference = (name: string) => NAMED.get(name) ?? false;
