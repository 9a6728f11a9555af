// A Vendure on loopback, with its database in memory.
//   node serve.js seed SNAPSHOT PORT   fills a database with Vendure's sample data, saves it and exits
//   node serve.js serve SNAPSHOT PORT  serves a copy of that database
process.env.VENDURE_DISABLE_TELEMETRY = "true";

const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { parse } = require("csv-parse/sync");
const vendure = require("@vendure/core");

const [mode, snapshot, port] = process.argv.slice(2);

const config = {
  apiOptions: { hostname: "127.0.0.1", port: Number(port) },
  // Cookies stay on, as in a shop that has a storefront.
  authOptions: { tokenMethod: ["cookie", "bearer"], requireVerification: false },
  dbConnectionOptions:
    mode === "seed"
      ? { type: "sqljs", synchronize: true }
      : { type: "sqljs", database: new Uint8Array(fs.readFileSync(snapshot)) },
  paymentOptions: { paymentMethodHandlers: [vendure.dummyPaymentHandler] },
  logger: new vendure.DefaultLogger({ level: vendure.LogLevel.Warn }),
  plugins: [vendure.DefaultSearchPlugin],
};

function withoutImages(csv) {
  const [header, ...rows] = parse(csv, { trim: true, relax_column_count: true });
  const blanked = rows.map((row) => row.map((cell, at) => (/assets$/i.test(header[at]) ? "" : cell)));
  return [header, ...blanked].map((row) => row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join()).join("\n");
}

async function idle(app) {
  const jobs = app.get(vendure.ConfigService).jobQueueOptions.jobQueueStrategy;
  // One job can start another a moment after it ends.
  for (let quiet = 0; quiet < 5; await sleep(200)) {
    const { items } = await jobs.findMany({ take: 10000 });
    quiet = items.every((job) => job.isSettled) ? quiet + 1 : 0;
  }
}

async function seed(app) {
  const samples = path.join(path.dirname(require.resolve("@vendure/create/package.json")), "assets");
  const data = JSON.parse(fs.readFileSync(path.join(samples, "initial-data.json")));
  data.collections.forEach((collection) => (collection.assetPaths = []));
  await app.get(vendure.Populator).populateInitialData(data);

  const ctx = await app.get(vendure.RequestContextService).create({ apiType: "admin", languageCode: "en" });
  const products = withoutImages(fs.readFileSync(path.join(samples, "products.csv")));
  await require("rxjs").lastValueFrom(app.get(vendure.Importer).parseAndImport(products, ctx));
  await app.get(vendure.Populator).populateCollections(data);

  await app.get(vendure.JobQueueService).start();
  await idle(app);
  await app.get(vendure.SearchService).reindex(ctx);
  await idle(app);
  const database = app.get(vendure.TransactionalConnection).rawConnection.sqljsManager;
  fs.writeFileSync(`${snapshot}.part`, database.exportDatabase());
  fs.renameSync(`${snapshot}.part`, snapshot);
  process.exit(0);
}

vendure
  .bootstrap(config)
  .then((app) => (mode === "seed" ? seed(app) : app.get(vendure.JobQueueService).start()))
  .catch((error) => {
    console.error(error);
    process.exit(1);
  });
