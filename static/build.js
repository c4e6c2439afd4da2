// Builds static/dist from static/src. Every .ts and .css file directly in static/src is included.
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const dist = "static/dist";
const read = (path) => readFileSync(path, "utf8");
const files = (folder, pattern, options) =>
  readdirSync(folder, options)
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => `./${folder}/${name}`);

const goSources = (folder) => files(folder, /(?<!_templ|_test)\.(templ|go)$/, { recursive: true });

function buildScript() {
  const modules = [...files("static/src/base", /\.ts$/), ...files("static/src", /\.ts$/)];
  buildSync({
    stdin: { contents: modules.map((path) => `import "${path}";`).join("\n"), resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    outfile: `${dist}/app.js`,
  });
}

function buildStyles() {
  const sheets = [...files("static/src/base", /\.css$/), ...files("static/src", /\.css$/)];
  const imports = sheets.map((path) => `@import "${path}" layer(components);`);
  execFileSync("tailwindcss", ["--input=-", `--output=${dist}/app.css`, "--minify"], {
    input: ['@import "./static/src/theme/theme.css";', ...imports].join("\n"),
    stdio: "pipe",
  });
}

// Each kind of step or trigger names its icon where it is declared.
function iconsOfKinds() {
  const sources = ["internal/step", "internal/trigger", "internal/flow"].flatMap(goSources);
  return sources.flatMap((path) => read(path).match(/(?<=\bIcon: +")[^"]+/g) ?? []);
}

// As Tailwind does with classes, any quoted word in the pages' sources that names a Lucide icon is kept.
function buildIcons() {
  const file = (name) => `node_modules/lucide-static/icons/${name}.svg`;
  const sources = ["templates", "web"].flatMap(goSources);
  const text = [...sources.map(read), ...iconsOfKinds().map((name) => `@Icon("${name}")`)].join("\n");
  const unknown = text.match(/(?<=@(Icon|Empty)\(")[^"]+/g).filter((name) => !existsSync(file(name)));
  if (unknown.length > 0) throw new Error(`Lucide has no icon named ${unknown.join(", ")}`);
  const shapes = (name) => read(file(name)).match(/<[^>]+\/>/g);
  const symbols = [...new Set(text.match(/(?<=")[a-z0-9-]+(?=")/g))]
    .filter((word) => existsSync(file(word)))
    .sort()
    .map((name) => `<symbol id="${name}" viewBox="0 0 24 24">${shapes(name).join("")}</symbol>\n`);
  writeFileSync(`${dist}/icons.svg`, `<svg xmlns="http://www.w3.org/2000/svg">\n${symbols.join("")}</svg>\n`);
}

function copyLicenses() {
  const bundled = ["@fontsource-variable/inter", "htmx.org", "lucide-static", "tailwindcss"];
  const texts = bundled.map((name) => `${name}\n\n${read(`node_modules/${name}/LICENSE`)}`);
  texts.push(`holidays, the source of the built-in calendars\n\n${read("internal/calendar/data/LICENSE")}`);
  writeFileSync(`${dist}/licenses.txt`, texts.join("\n\n"));
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
buildScript();
buildStyles();
buildIcons();
copyLicenses();
copyFileSync("node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2", `${dist}/inter.woff2`);
copyFileSync("static/src/theme/favicon.svg", `${dist}/favicon.svg`);
