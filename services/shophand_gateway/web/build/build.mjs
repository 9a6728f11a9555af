// Rebuilds ../static from nothing. The same sources and lock file give the same bytes.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { drawImages } from "./images.mjs";
import { licences } from "./licences.mjs";

process.chdir(resolve(import.meta.dirname, ".."));
const OUT = "../static";

/** `import "all:./folder"` imports every module in the folder, so a card or a page is one new file. */
const folders = {
  name: "folders",
  setup(bundler) {
    bundler.onResolve({ filter: /^all:/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.slice(4)),
      namespace: "folder",
    }));
    bundler.onLoad({ filter: /./, namespace: "folder" }, ({ path }) => ({
      resolveDir: path,
      contents: readdirSync(path)
        .filter((name) => name.endsWith(".tsx"))
        .sort()
        .map((name) => `import "./${name}";`)
        .join(""),
    }));
  },
};

const styles = (path) =>
  execFileSync("node_modules/.bin/tailwindcss", ["--minify", "--input", path], { stdio: "pipe" }).toString();

/** The widget's styles travel in its script, and must not depend on the page around it. */
const shadowStyles = {
  name: "shadow-styles",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, ({ path }) => ({
      loader: "text",
      contents: styles(path)
        // A shadow root ignores @property, so Tailwind's fallback for it must always apply.
        .replace(/(@layer properties\{)@supports [^{]*/, "$1@media all")
        .replace(/@property [^}]*\}/g, "")
        // Many shops change the root font size.
        .replace(/(?<![\w[\\.]|\[-)(\d*\.?\d+)rem\b/g, (_, size) => `${size * 16}px`),
    }));
  },
};

const { metafile, outputFiles } = await build({
  entryPoints: {
    widget: "src/widget/main.tsx",
    storefront: "src/storefront/main.tsx",
    console: "src/console/main.tsx",
  },
  outdir: OUT,
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  format: "iife",
  target: "es2022",
  legalComments: "none",
  banner: { js: "/* Shophand. The licences of the bundled libraries are in licences.txt. */" },
  alias: { "decode-named-character-reference": "./src/core/entities.ts" },
  plugins: [folders, shadowStyles],
});
const sheets = ["storefront", "console"].map((app) => [`${app}.css`, styles(`src/${app}/styles.css`)]);

rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT);
for (const file of outputFiles) writeFileSync(file.path, file.contents);
for (const [name, text] of sheets) writeFileSync(join(OUT, name), text);
for (const script of ["latin", "cyrillic"]) {
  const font = `node_modules/@fontsource-variable/inter/files/inter-${script}-wght-normal.woff2`;
  cpSync(font, join(OUT, `fonts/inter-${script}.woff2`));
}
drawImages(OUT);
const unbundled = ["@fontsource-variable/inter", "daisyui", "lucide-static", "tailwindcss"];
writeFileSync(join(OUT, "licences.txt"), licences(metafile, unbundled));
