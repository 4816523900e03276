/** What build.js puts in. */

declare module "*.svg" {
  const text: string;
  export default text;
}

/** export/standalone.ts, built. */
declare const PAGE: { script: string; style: string; scriptHash: string };

/** The tour's recordings and its notebook, named as they are in notebooks/. */
declare const TOUR: { name: string; text: string }[];
