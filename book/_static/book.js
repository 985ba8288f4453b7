// Layout adjustments that need element measurements or event listeners, and so cannot be in book.css.

// If `table` overflows its parent, display its cells as blocks, each labelled with its column header.
function fitTable(table) {
  table.classList.remove("stacked");
  if (table.scrollWidth <= table.parentElement.clientWidth + 1) return;
  const headers = [...table.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.column = headers[cell.cellIndex];
  table.classList.add("stacked");
}

// MathJax does not break lines, so scale `formula` down if it overflows its container.
function fitFormula(formula) {
  const availableWidth = formula.closest("div, section, li, dd, td").clientWidth;
  const width = formula.getBoundingClientRect().width;
  if (width > availableWidth) formula.style.zoom = (0.98 * availableWidth) / width;
}

function fitContent() {
  const formulas = document.querySelectorAll("article mjx-math");
  formulas.forEach((formula) => (formula.style.zoom = ""));
  document.querySelectorAll("article table:has(thead)").forEach(fitTable);
  formulas.forEach(fitFormula);
}

function scrollToTarget() {
  const target = document.querySelector("article :target");
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView({ behavior: "instant" });
}

addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  fitContent();
  // fitContent shifts the layout, so scroll again. On reload or history navigation, keep the
  // scroll position that the browser restores.
  if (performance.getEntriesByType("navigation")[0].type === "navigate") scrollToTarget();
  document.body.classList.add("layout-complete");
});
addEventListener("resize", fitContent);
addEventListener("toggle", fitContent, true);
addEventListener("hashchange", scrollToTarget);
// Print with the light theme, because the dark theme's text has low contrast on white.
addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const { theme } = dataset;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
});
// Close the sidebar dialog when one of its links is clicked. The theme leaves it open.
addEventListener("click", ({ target }) => target.closest("dialog a")?.closest("dialog").close(), true);
