/** Types for the values that build.js inlines. */

declare module "*.svg" {
  const text: string;
  export default text;
}

/** The built script and styles of export/standalone.ts. */
declare const PAGE: { script: string; style: string; scriptHash: string };

/** The tour's recordings and its notebook, named as they are in notebooks/. */
declare const TOUR: { name: string; text: string }[];
