/** What build.js puts in. */

declare module "*.svg" {
  const text: string;
  export default text;
}

/** export/standalone.ts, built. */
declare const PAGE: { script: string; style: string; scriptHash: string };

/** The text of notebooks/tour.ipynb. */
declare const TOUR: string;
