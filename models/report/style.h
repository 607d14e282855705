#pragma once

#include <string_view>

namespace paraph {

constexpr std::string_view report_style = R"(
:root { --text: #1c2430; --quiet: #586372; --rule: #e3e6ea; --good: #e6f3ea; --bad: #fbe9e5 }
* { box-sizing: border-box }
body { max-width: 1140px; margin: 0 auto; padding: 32px 24px 64px; background: #f6f7f9;
       color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0 0 12px; font-size: 32px; line-height: 1.25 }
h1 small { display: block; color: var(--quiet); font-size: 13px; font-weight: 600;
           letter-spacing: .08em; text-transform: uppercase }
h2 { grid-column: 1 / -1; margin: 36px 0 -4px; font-size: 21px }
h3 { margin: 0 0 8px; font-size: 15px }
small, figcaption { color: var(--quiet); font-size: 13px }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px; margin-top: 16px; font-size: 14px }
a { color: #2563b8; text-decoration: none }
.notice { margin: 8px 0; padding: 6px 12px; border-left: 3px solid #d9a40d; background: #fdf7e3;
          font-size: 13px }

section, .cards { display: grid; gap: 16px }
section { grid-template-columns: repeat(2, minmax(0, 1fr)) }
section > p { margin: 0; color: var(--quiet) }
section > p, .wide { grid-column: 1 / -1 }
@media (max-width: 760px) { section { grid-template-columns: minmax(0, 1fr) } }
figure, .cards > div { margin: 0; padding: 16px; border: 1px solid var(--rule); border-radius: 8px;
                       background: white; break-inside: avoid }
figure { display: flex; flex-direction: column }
figcaption { margin-top: auto; padding-top: 10px }
.cards { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); margin: 20px 0 16px }
.cards b { display: block; font-size: 28px; line-height: 1.3 }
.cards small { display: block; font-size: 12px }

svg, img { display: block; width: 100% }
svg text { fill: var(--quiet); font-size: 12px }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 16px; font-size: 13px }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px }

table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: 3px 8px; text-align: left }
th { color: var(--quiet); font-weight: 500 }
.rows tr { border-bottom: 1px solid var(--rule) }
.bar { width: 33%; white-space: nowrap }
.bar i { display: inline-block; height: 10px; margin-right: 6px }
.matrix { flex: 1; max-height: 300px; margin-bottom: 8px; border-collapse: separate;
          border-spacing: 6px; table-layout: fixed }
.matrix th, .matrix td { text-align: center }
.matrix tr:first-child th { vertical-align: bottom }
.matrix td { height: 100px; border-radius: 6px }
.matrix b { display: block; font-size: 26px }
.right { background: var(--good) }
.wrong { background: var(--bad) }

.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 4px 10px;
         margin-bottom: 10px }
.tiles.maps { grid-template-columns: repeat(auto-fill, minmax(116px, 1fr)); gap: 4px }
.tiles img, .tiles svg { border: 1px solid var(--rule); border-radius: 4px; background: white }
.tiles img { max-height: 170px; object-fit: contain }
.stages img { height: 170px }
.stages svg { max-height: 290px }
.tiles small { display: block; font-size: 12px }
.maps img, .signals img { border: 0; image-rendering: pixelated }
.signals img { height: 120px; object-fit: fill }
.verdict { margin: 4px 0 6px; padding: 2px 8px; border-radius: 4px; font-size: 13px }
.layer { margin: 0 0 2px; font-size: 13px }
dl { columns: 440px; margin: 0; font-size: 13px }
dl div { display: flex; padding: 2px 0; border-bottom: 1px solid var(--rule); break-inside: avoid }
dt { flex: 0 0 170px; color: var(--quiet) }
dd { margin: 0 }
)";

}  // namespace paraph
