"use strict";(self.rspackChunkreflexnb=self.rspackChunkreflexnb||[]).push([[812],{920(r,e,t){var o=t(601),i=t.n(o),a=t(933),n=(t.n(a))()(i());n.push([r.id,`/* src/view/styles/base.css */
.rx-view {
  --rx-line: rgb(128 128 128 / 40%);
  --rx-edge: rgb(128 128 128 / 80%);
  --rx-wash: rgb(128 128 128 / 10%);
  --rx-accent: #1565c0;
  --rx-lit: #3b8be0;
  --rx-code-font: var(--jp-code-font-family, monospace);
  display: flex;
  flex-direction: column;
  gap: 10px;
  box-sizing: border-box;
  width: 100%;
  padding: 10px 14px 12px;
  container-type: inline-size;
  border: 1px solid var(--rx-line);
  border-radius: 8px;
  color: var(--jp-ui-font-color1, inherit);
  font: var(--jp-ui-font-size1, 13px) / 1.5 var(--jp-ui-font-family, system-ui, sans-serif);
  overflow-wrap: anywhere;
  &.rx-steering {
    padding: 0;
    border: 0;
  }
  & pre {
    margin: 0;
    color: inherit;
    font: var(--jp-code-font-size, 13px) / 1.45 var(--rx-code-font);
    white-space: pre-wrap;
    word-break: normal;
  }
  & .rx-quiet {
    color: color-mix(in srgb, currentcolor 78%, transparent);
    font-weight: normal;
  }
  & > .rx-quiet {
    margin-top: -6px;
  }
  & :is([data-tone=passed], [data-tone=solved], [data-tone=fixed]) {
    --rx-tone: #1a6b32;
    --rx-tint: rgb(46 160 67 / 22%);
  }
  & :is([data-tone=failed], [data-tone=unsolved], [data-tone=error], [data-tone=broken]) {
    --rx-tone: #b3261e;
    --rx-tint: rgb(248 81 73 / 18%);
  }
  & [data-token] {
    color: color-mix(in srgb, var(--rx-ink, currentcolor) 56%, currentcolor);
  }
  & :is([data-token=keyword], [data-token=literal], [data-token=meta]) {
    --rx-ink: #c026ff;
  }
  & :is([data-token=title], [data-token=built_in], [data-token=type]) {
    --rx-ink: #0a74ff;
  }
  & [data-token=string] {
    --rx-ink: #00a83c;
  }
  & [data-token=number] {
    --rx-ink: #f56600;
  }
  & [data-token=comment] {
    --rx-ink: #8c8c8c;
    font-style: italic;
  }
}
.rx-row,
.rx-cluster {
  display: flex;
  flex-wrap: wrap;
  align-items: center;
  gap: 4px 8px;
}
.rx-row {
  justify-content: space-between;
}
.rx-title {
  font-size: 1.25em;
}
.rx-prose {
  white-space: pre-wrap;
}
.rx-badge {
  padding: 0 8px;
  border-radius: 10px;
  color: #fff;
  background: var(--rx-tone, #575f69);
  font-size: 0.92em;
  white-space: nowrap;
}
.rx-notices {
  display: grid;
  gap: 4px;
  &:empty {
    margin-top: -10px;
  }
}
.rx-notice,
.rx-offer {
  padding: 5px 10px;
  border-radius: 4px;
  background: var(--rx-tint, rgb(59 139 224 / 13%));
  white-space: pre-wrap;
}
.rx-offer {
  display: grid;
  gap: 4px;
  padding-bottom: 10px;
}

/* src/view/styles/controls.css */
.rx-view {
  & :is(button, textarea, select) {
    color: inherit;
    font: inherit;
    background: none;
  }
  & :is(button, summary, select) {
    cursor: pointer;
  }
  & :focus-visible {
    outline: 2px solid var(--rx-lit);
    outline-offset: 1px;
  }
  & [aria-disabled] {
    cursor: default;
    opacity: 0.45;
  }
  & textarea {
    display: block;
    box-sizing: border-box;
    width: 100%;
    min-height: 3.8em;
    margin-top: 3px;
    padding: 6px 8px;
    border: 1px solid var(--rx-edge);
    border-radius: 4px;
    field-sizing: content;
    resize: vertical;
    &.rx-test {
      min-height: 0;
      font-family: var(--rx-code-font);
    }
  }
  & select {
    max-width: 14em;
    min-height: 24px;
    border: 1px solid var(--rx-line);
    border-radius: 4px;
    field-sizing: content;
    padding: 0 4px;
  }
  & option {
    color: var(--jp-ui-font-color0, CanvasText);
    background: var(--jp-layout-color1, Canvas);
  }
  & .rx-button {
    min-width: 4.6em;
    padding: 3px 10px;
    border: 1px solid var(--rx-edge);
    border-radius: 4px;
    &:hover {
      background: var(--rx-wash);
    }
    &.rx-main {
      border-color: var(--rx-accent);
      color: #fff;
      background: var(--rx-accent);
    }
  }
  & .rx-link {
    min-width: 24px;
    padding: 2px 6px;
    border: 0;
    border-radius: 4px;
    &:hover:not([aria-disabled]) {
      background: var(--rx-wash);
    }
    &[aria-pressed=true] {
      text-decoration: underline 2px var(--rx-lit);
      text-underline-offset: 4px;
    }
  }
}

/* src/view/styles/overview.css */
.rx-overview {
  display: flex;
  flex-wrap: wrap;
  align-items: start;
  gap: 10px 32px;
}
.rx-loop {
  --rx-gap: 22px;
  display: grid;
  flex: 0 1 320px;
  grid-template-columns: repeat(3, minmax(0, 1fr));
  gap: 0 var(--rx-gap);
  margin-top: 2px;
  text-align: center;
}
.rx-role {
  position: relative;
  display: grid;
  padding: 5px 0;
  border: 2px solid var(--rx-line);
  border-radius: 8px;
  line-height: 1.3;
  white-space: nowrap;
  &[data-next] {
    border: 2px dashed var(--rx-lit);
  }
  &[aria-current] {
    border-color: var(--rx-accent);
    color: #fff;
    background: var(--rx-accent);
  }
  & + &::before {
    content: "";
    position: absolute;
    top: calc(50% - 5px);
    right: calc(100% + 3px);
    width: calc(var(--rx-gap) - 2px);
    height: 10px;
    background: var(--rx-edge);
    clip-path: polygon(0 40%, 60% 40%, 60% 0, 100% 50%, 60% 100%, 60% 60%, 0 60%);
  }
}
.rx-return {
  --rx-path: var(--rx-edge);
  position: relative;
  grid-column: 1 / -1;
  height: 26px;
  margin: 3px 14% 0;
  border: 2px solid var(--rx-path);
  border-top: 0;
  border-radius: 0 0 12px 12px;
  line-height: 28px;
  white-space: nowrap;
  &[data-lit] {
    --rx-path: var(--rx-lit);
  }
  &::before {
    content: "";
    position: absolute;
    top: -2px;
    left: -6px;
    width: 10px;
    height: 8px;
    background: var(--rx-path);
    clip-path: polygon(50% 0, 100% 100%, 0 100%);
  }
}
.rx-view .rx-board {
  flex: 1 1 auto;
  max-width: 100%;
  max-height: 17em;
  overflow: auto;
  & table {
    border-spacing: 0;
  }
  & :is(th, td) {
    height: 22px;
    padding: 1px 3px;
    font-weight: normal;
    text-align: center;
    white-space: nowrap;
  }
  & tbody tr + tr > * {
    border-top: 1px solid var(--rx-wash);
  }
  & th[scope=row] {
    position: sticky;
    left: 0;
    max-width: 38cqw;
    padding: 1px 12px 1px 0;
    overflow: hidden;
    background: var(--jp-layout-color0, transparent);
    backdrop-filter: blur(12px);
    text-align: left;
    text-overflow: ellipsis;
  }
  & code {
    font: 0.94em var(--rx-code-font);
  }
  & th[scope=col] {
    min-width: 28px;
    height: 28px;
  }
}
.rx-view :is(.rx-number, .rx-node) {
  min-width: 26px;
  height: 26px;
  padding: 0 4px;
  border: 1px solid var(--rx-edge);
  border-radius: 13px;
  &[aria-pressed=true] {
    border-color: var(--rx-lit);
    box-shadow: inset 0 0 0 1px var(--rx-lit);
    background: rgb(59 139 224 / 16%);
    font-weight: bold;
  }
}
.rx-score {
  display: grid;
  grid-template-rows: 24px 1.4em;
  justify-items: center;
  margin-top: 2px;
  font-size: 0.85em;
}
.rx-bar {
  display: flex;
  align-items: end;
  width: 18px;
  overflow: hidden;
  border-radius: 3px;
  background: var(--rx-wash);
  & > * {
    flex: 1;
    background: var(--rx-lit);
  }
  & > [data-tone=passed] {
    background: #2ea043;
  }
}
.rx-sign {
  display: inline-block;
  width: 18px;
  border-radius: 3px;
  color: #fff;
  background: var(--rx-tone, #575f69);
  line-height: 18px;
}
.rx-view .rx-tree {
  --rx-twig: 16px;
  display: flex;
  align-items: start;
  gap: 8px;
  overflow-x: auto;
  line-height: 32px;
  white-space: nowrap;
  & ul {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  & li {
    position: relative;
    display: flex;
    align-items: start;
  }
  & li > .rx-quiet {
    margin-left: 8px;
  }
  & .rx-node {
    position: relative;
    margin: 3px 0 3px var(--rx-twig);
    padding-left: 9px;
    line-height: 1.4;
    &[data-next] {
      box-sizing: border-box;
      padding: 3px 9px;
      border: 1px dashed var(--rx-lit);
    }
    &::before {
      content: "";
      position: absolute;
      top: 11px;
      right: calc(100% + 1px);
      width: var(--rx-twig);
      border-top: 2px solid var(--rx-edge);
    }
  }
  & ul ul {
    margin-left: 10px;
    &::before {
      content: "";
      position: absolute;
      top: 15px;
      width: 10px;
      margin-left: -10px;
      border-top: 2px solid var(--rx-edge);
    }
  }
  & li:not(:last-child)::after {
    content: "";
    position: absolute;
    top: 15px;
    left: 0;
    height: 100%;
    border-left: 2px solid var(--rx-edge);
  }
}

/* src/view/styles/panels.css */
.rx-columns,
.rx-trials {
  display: flex;
  flex-wrap: wrap;
  gap: 10px;
}
.rx-trials {
  flex: 3 1 400px;
  min-width: 0;
  &.rx-pair {
    flex-basis: 100%;
  }
  & > * {
    flex: 1 1 240px;
  }
}
.rx-side {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 10px;
  .rx-columns > & {
    flex: 2 1 280px;
    min-width: 0;
  }
}
.rx-panel {
  display: flex;
  flex-direction: column;
  gap: 8px;
  min-width: 0;
  padding: 8px 12px 12px;
  border: 1px solid var(--rx-line);
  border-radius: 6px;
  & img {
    max-width: 100%;
    margin-top: 6px;
  }
}
.rx-since {
  padding: 3px 10px;
  border-radius: 4px;
  background: rgb(59 139 224 / 10%);
}
.rx-stage {
  padding-left: 10px;
  border-left: 3px solid var(--rx-line);
  &[data-active] {
    border-color: var(--rx-lit);
  }
}
.rx-scroller {
  position: relative;
  max-height: 28em;
  overflow: auto;
}
.rx-code {
  min-height: 1.45em;
  margin-top: 3px;
  padding: 6px 10px;
  border-radius: 4px;
  background: var(--rx-wash);
}
.rx-view .rx-episode {
  & ol {
    margin: 0;
    padding-left: 2.4em;
  }
  & dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    gap: 0 10px;
    margin: 4px 0 0;
    padding-top: 4px;
    border-top: 1px solid var(--rx-wash);
  }
  & dt {
    opacity: 0.78;
  }
  & dd {
    margin: 0;
    white-space: pre-wrap;
  }
  & .rx-action {
    font-family: var(--rx-code-font);
    font-weight: bold;
  }
}
.rx-turn + .rx-turn {
  margin-top: 6px;
  padding-top: 4px;
  border-top: 1px solid var(--rx-line);
}
.rx-view :is(mark, .rx-marked) {
  padding: 1px 3px;
  border-radius: 3px;
  color: var(--jp-ui-font-color0, inherit);
  background: rgb(255 196 0 / 32%);
}
.rx-changes {
  & > .rx-quiet {
    display: block;
    margin-top: 6px;
  }
  & ins {
    --rx-sign: "+";
    background: rgb(46 160 67 / 16%);
  }
  & del {
    --rx-sign: "\\2212";
    background: rgb(248 81 73 / 15%);
  }
  & .rx-line {
    position: relative;
    display: block;
    padding-left: 1.5em;
    text-decoration: none;
    white-space: pre-wrap;
    &::before {
      content: var(--rx-sign, "");
      position: absolute;
      left: 0.4em;
    }
  }
}
.rx-check {
  display: grid;
  grid-template-columns: 5.4em minmax(0, 1fr);
  place-items: baseline start;
  margin-top: 4px;
}
details > .rx-entry {
  margin-top: 6px;
}
.rx-original {
  margin-top: 4px;
  padding-left: 8px;
  border-left: 2px solid var(--rx-line);
}

/* src/view/view.css */

/* src/lab/lab.css */
.rx-output {
  overflow: visible;
}
.rx-journal {
  padding: 16px;
  overflow: auto;
  outline: none;
  & > div {
    max-width: 1200px;
    margin: 0 auto;
  }
}
.rx-unreadable {
  color: var(--jp-ui-font-color1);
  & p {
    margin: 0 0 8px;
    padding: 6px 10px;
    border-left: 3px solid var(--jp-warn-color1);
    background: rgb(128 128 128 / 10%);
  }
  & pre {
    margin: 0;
    font: var(--jp-code-font-size) / 1.45 var(--jp-code-font-family);
    white-space: pre-wrap;
  }
}
.cm-editor .cm-line.rx-prose-line .cm-builtin {
  color: inherit;
}
.rx-magic {
  color: var(--jp-mirror-editor-keyword-color);
  font-weight: bold;
}
.rx-side-panel.lm-Widget {
  overflow-y: auto;
  color: var(--jp-ui-font-color1);
  background: var(--jp-layout-color1);
  font-size: var(--jp-ui-font-size1);
  & h2 {
    margin: 0;
    padding: 8px 12px;
    border-bottom: var(--jp-border-width) solid var(--jp-border-color2);
    font-size: var(--jp-ui-font-size0);
    font-weight: 600;
    letter-spacing: 1px;
    text-transform: uppercase;
  }
  & > :is(section, p) {
    margin: 0;
    padding: 12px;
  }
  & > section + section {
    border-top: var(--jp-border-width) solid var(--jp-border-color2);
    border-radius: 0;
  }
}
.rx-view.rx-ledger {
  gap: 6px;
  & :is(h3, p, ul) {
    margin: 0;
    padding: 0;
    font-size: inherit;
    list-style: none;
  }
  & ul ul {
    margin-left: 8px;
    padding-left: 6px;
    border-left: 2px solid var(--rx-line);
  }
  & .rx-quiet {
    font-size: 0.92em;
  }
  & .rx-whole {
    display: inline-block;
  }
  & > ul {
    margin: 0 -6px;
  }
  & li > button {
    display: grid;
    box-sizing: border-box;
    width: 100%;
    padding: 6px;
    border: 0;
    border-radius: 4px;
    text-align: left;
    &:hover {
      background: var(--rx-wash);
    }
  }
  & > .rx-button {
    align-self: start;
    margin-top: 4px;
  }
}
.jp-DirListing-item.jp-mod-selected [data-icon="reflexnb:loop"] .jp-icon3[stroke] {
  stroke: currentcolor;
}
.rx-side-panel input[type=search] {
  box-sizing: border-box;
  width: 100%;
  margin-top: 6px;
  padding: 4px 8px;
  border: 1px solid var(--rx-edge);
  border-radius: 4px;
  color: inherit;
  background: none;
  font: inherit;
}
`,""]),t.d(e,{},{A:n})},933(r){r.exports=function(r){var e=[];return e.toString=function(){return this.map(function(e){var t="",o=void 0!==e[5];return e[4]&&(t+="@supports (".concat(e[4],") {")),e[2]&&(t+="@media ".concat(e[2]," {")),o&&(t+="@layer".concat(e[5].length>0?" ".concat(e[5]):""," {")),t+=r(e),o&&(t+="}"),e[2]&&(t+="}"),e[4]&&(t+="}"),t}).join("")},e.i=function(r,t,o,i,a){"string"==typeof r&&(r=[[null,r,void 0]]);var n={};if(o)for(var p=0;p<this.length;p++){var d=this[p][0];null!=d&&(n[d]=!0)}for(var x=0;x<r.length;x++){var l=[].concat(r[x]);o&&n[l[0]]||(void 0!==a&&(void 0===l[5]||(l[1]="@layer".concat(l[5].length>0?" ".concat(l[5]):""," {").concat(l[1],"}")),l[5]=a),t&&(l[2]&&(l[1]="@media ".concat(l[2]," {").concat(l[1],"}")),l[2]=t),i&&(l[4]?(l[1]="@supports (".concat(l[4],") {").concat(l[1],"}"),l[4]=i):l[4]="".concat(i)),e.push(l))}},e}},601(r){r.exports=function(r){return r[1]}},495(r,e,t){t.r(e);var o=t(72),i=t.n(o),a=t(825),n=t.n(a),p=t(659),d=t.n(p),x=t(56),l=t.n(x),s=t(540),c=t.n(s),g=t(113),u=t.n(g),f=t(920),b={};b.styleTagTransform=u(),b.setAttributes=l(),b.insert=d().bind(null,"head"),b.domAPI=n(),b.insertStyleElement=c(),i()(f.A,b);let m=f.A&&f.A.locals?f.A.locals:void 0;t.d(e,{},{default:m})},72(r){var e=[];function t(r){for(var t=-1,o=0;o<e.length;o++)if(e[o].identifier===r){t=o;break}return t}function o(r,o){for(var i={},a=[],n=0;n<r.length;n++){var p=r[n],d=o.base?p[0]+o.base:p[0],x=i[d]||0,l="".concat(d," ").concat(x);i[d]=x+1;var s=t(l),c={css:p[1],media:p[2],sourceMap:p[3],supports:p[4],layer:p[5]};if(-1!==s)e[s].references++,e[s].updater(c);else{var g=function(r,e){var t=e.domAPI(e);return t.update(r),function(e){e?(e.css!==r.css||e.media!==r.media||e.sourceMap!==r.sourceMap||e.supports!==r.supports||e.layer!==r.layer)&&t.update(r=e):t.remove()}}(c,o);o.byIndex=n,e.splice(n,0,{identifier:l,updater:g,references:1})}a.push(l)}return a}r.exports=function(r,i){var a=o(r=r||[],i=i||{});return function(r){r=r||[];for(var n=0;n<a.length;n++){var p=t(a[n]);e[p].references--}for(var d=o(r,i),x=0;x<a.length;x++){var l=t(a[x]);0===e[l].references&&(e[l].updater(),e.splice(l,1))}a=d}}},659(r){var e={};r.exports=function(r,t){var o=function(r){if(void 0===e[r]){var t=document.querySelector(r);if(window.HTMLIFrameElement&&t instanceof window.HTMLIFrameElement)try{t=t.contentDocument.head}catch(r){t=null}e[r]=t}return e[r]}(r);if(!o)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");o.appendChild(t)}},540(r){r.exports=function(r){var e=document.createElement("style");return r.setAttributes(e,r.attributes),r.insert(e,r.options),e}},56(r,e,t){r.exports=function(r){var e=t.nc;e&&r.setAttribute("nonce",e)}},825(r){r.exports=function(r){if("u"<typeof document)return{update:function(){},remove:function(){}};var e=r.insertStyleElement(r);return{update:function(t){var o,i,a;o="",t.supports&&(o+="@supports (".concat(t.supports,") {")),t.media&&(o+="@media ".concat(t.media," {")),(i=void 0!==t.layer)&&(o+="@layer".concat(t.layer.length>0?" ".concat(t.layer):""," {")),o+=t.css,i&&(o+="}"),t.media&&(o+="}"),t.supports&&(o+="}"),(a=t.sourceMap)&&"u">typeof btoa&&(o+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(a))))," */")),r.styleTagTransform(o,e,r.options)},remove:function(){var r;null===(r=e).parentNode||r.parentNode.removeChild(r)}}}},113(r){r.exports=function(r,e){if(e.styleSheet)e.styleSheet.cssText=r;else{for(;e.firstChild;)e.removeChild(e.firstChild);e.appendChild(document.createTextNode(r))}}}}]);