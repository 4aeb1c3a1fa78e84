// Times the way from a click in the viewer to a painted first screen of hits.
import { chromium, type Page } from "@playwright/test";
import { parseArgs } from "node:util";
import type { Photo } from "../src/api/types";
import { launchOptions } from "../tests/support/chromium";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    photos: { type: "string", default: "30" },
    passes: { type: "string", default: "2" },
    box: { type: "boolean", default: false },
  },
});
const [url] = positionals;
if (!url) throw new Error("usage: npm run bench -- URL [--photos N] [--passes N] [--box]");

interface Sample {
  ms: number;
  thumbnails: number;
}

/** Runs in the page: from the next release of the mouse to the frame after every hit in view has its image. */
const TIMER = `window.sample = new Promise((resolve) => addEventListener("pointerup", ({ timeStamp }) => {
  const check = () => {
    const hits = [...document.querySelectorAll(".hit")].filter((hit) => hit.getBoundingClientRect().top < innerHeight);
    if (hits.length === 0 || !hits.every((hit) => hit.querySelector("img.ready"))) return requestAnimationFrame(check);
    requestAnimationFrame(() => resolve({ ms: performance.now() - timeStamp, thumbnails: hits.length }));
  };
  check();
}, { once: true, capture: true })); null`;

/** Photos from all over the library, so that their hits differ. */
async function spreadPhotos(page: Page, wanted: number): Promise<Photo[]> {
  const list = async (offset: number) =>
    (await (await page.request.get(`/api/photos?offset=${offset}&limit=1`)).json()) as {
      total: number;
      items: Photo[];
    };
  const { total } = await list(0);
  if (!total) throw new Error("the server lists no photos");
  const count = Math.min(wanted, total);
  const pages = await Promise.all(
    Array.from({ length: count }, (_, at) => list(Math.floor((at * total) / count))),
  );
  return pages.flatMap(({ items }) => items);
}

async function measure(page: Page, { id }: Photo): Promise<Sample> {
  // Above the status page, no grid asks for thumbnails beforehand.
  await page.goto(`/status?photo=${id}`);
  const frame = await page.locator(".frame[aria-busy=false]").boundingBox();
  await page.waitForFunction(() => [...document.images].every((image) => image.complete));
  if (!frame) throw new Error(`photo ${id} is not shown`);
  const moveTo = (share: number) =>
    page.mouse.move(frame.x + share * frame.width, frame.y + share * frame.height);
  await page.evaluate(TIMER);
  await moveTo(values.box ? 0.3 : 0.5);
  await page.mouse.down();
  if (values.box) await moveTo(0.7);
  await page.mouse.up();
  return page.evaluate<Sample>("window.sample");
}

const quantile = (sorted: number[], share: number) =>
  Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? NaN);

const browser = await chromium.launch(launchOptions);
for (let pass = 1; pass <= Number(values.passes); pass++) {
  // Each pass starts with an empty browser cache. Those after the first find the server's cache full.
  const page = await browser.newPage({ baseURL: url, viewport: { width: 1440, height: 900 } });
  await page.goto(`/status${new URL(url).search}`);
  const samples: Sample[] = [];
  for (const photo of await spreadPhotos(page, Number(values.photos)))
    samples.push(await measure(page, photo));
  await page.close();
  const sorted = (key: keyof Sample) => samples.map((sample) => sample[key]).sort((a, b) => a - b);
  console.log(
    JSON.stringify({
      pass,
      photos: samples.length,
      median_thumbnails: quantile(sorted("thumbnails"), 0.5),
      median_ms: quantile(sorted("ms"), 0.5),
      p95_ms: quantile(sorted("ms"), 0.95),
    }),
  );
}
await browser.close();
