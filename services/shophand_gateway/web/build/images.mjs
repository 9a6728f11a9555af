// Pictures for the demo's products: one for each Lucide icon that its data files name.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const DATA = "../../shophand_adapters/builtin/demo/data";

// Sky, far hill, near hill, ink.
const PALETTES = [
  ["#eaf3e6", "#d3e5cb", "#b9d5b0", "#2c5a3a"],
  ["#fbf0df", "#f3ddba", "#e9c795", "#86501a"],
  ["#e6f0f6", "#cce0ec", "#b0cee0", "#24526f"],
  ["#faeae3", "#f3d3c6", "#e9b9a6", "#8f3f26"],
  ["#e4f3f0", "#c7e5df", "#a8d5cc", "#1c5d55"],
  ["#efecf6", "#dcd6ec", "#c7bee0", "#4d3f7d"],
];

/** Throws for a name that Lucide does not have. */
const shapes = (name) =>
  readFileSync(`node_modules/lucide-static/icons/${name}.svg`, "utf8")
    .match(/<svg[^>]*>(.*)<\/svg>/s)[1]
    .replace(/\s*\n\s*/g, " ");

const pen = 'fill="none" stroke-linecap="round" stroke-linejoin="round"';

function picture(name) {
  const [tint, tilt] = createHash("sha256").update(name).digest();
  const [sky, far, near, ink] = PALETTES[tint % PALETTES.length];
  const flip = tilt % 2 ? ' transform="matrix(-1 0 0 1 400 0)"' : "";
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 400">
<path fill="${sky}" d="M0 0h400v400H0z"/>
<g${flip}><circle cx="326" cy="86" r="26" fill="${far}"/>
<path fill="${far}" d="M0 262q70-52 160-10t240-26v174H0z"/>
<path fill="${near}" d="M0 330q130-44 230-18t170-10v98H0z"/></g>
<circle cx="200" cy="200" r="112" fill="#fff" opacity=".82"/>
<g transform="translate(131 131) scale(5.75)" ${pen}>
<g transform="translate(.55 .55)" stroke="${near}" stroke-width="1.6">${shapes(name)}</g>
<g stroke="${ink}" stroke-width="1.15">${shapes(name)}</g></g>
</svg>
`;
}

export function drawImages(out) {
  const folder = join(out, "shop/images");
  mkdirSync(folder, { recursive: true });
  for (const file of readdirSync(DATA, { recursive: true }).filter((file) => file.endsWith(".yaml"))) {
    for (const [, name] of readFileSync(join(DATA, file), "utf8").matchAll(/\bicon: ([a-z0-9-]+)/g)) {
      writeFileSync(join(folder, `${name}.svg`), picture(name));
    }
  }
  writeFileSync(
    join(out, "icon.svg"),
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-5 -5 34 34"><rect x="-5" y="-5" width="34" height="34" rx="9" fill="#1d5c45"/><g ${pen} stroke="#fff" stroke-width="2">${shapes("shopping-bag")}</g></svg>\n`,
  );
}
