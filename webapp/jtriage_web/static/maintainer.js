// Conveniences only: every page works without this file.

function selectLine(area, number) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  area.scrollTop = (number - 3) * parseFloat(getComputedStyle(area).lineHeight);
}

for (const button of document.querySelectorAll("[data-line]")) {
  button.hidden = false;
  button.addEventListener("click", () => selectLine(button.form.elements.rule, Number(button.dataset.line)));
}
