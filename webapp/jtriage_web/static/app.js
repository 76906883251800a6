// Conveniences only: every page works without this file.

const byId = (id) => document.getElementById(id);

async function copy(source) {
  try {
    await navigator.clipboard.writeText(source.value ?? source.textContent);
    return true;
  } catch {
    // Plain HTTP, as on a lab's own server, has no clipboard API.
    source.closest("details")?.setAttribute("open", "");
    if (source.select) source.select();
    else getSelection().selectAllChildren(source);
    return document.execCommand("copy");
  }
}

function enableCopying(button) {
  const source = button.dataset.copy ? byId(button.dataset.copy) : button.previousElementSibling;
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    if (!(await copy(source))) return;
    button.textContent = byId("announcer").textContent = document.body.dataset.copied;
    setTimeout(() => {
      button.textContent = label;
      byId("announcer").textContent = "";
    }, 1500);
  });
}

function unfoldTarget() {
  const target = byId(location.hash.slice(1));
  const fold = target?.closest("details:not([open])");
  if (!fold) return;
  fold.open = true;
  target.scrollIntoView();
}

function keepTextAcrossLanguages(form) {
  byId("language").addEventListener("click", (event) => {
    if (![...form.querySelectorAll("textarea")].some((area) => area.value)) return;
    event.preventDefault();
    const action = form.action;
    form.action = form.dataset.keepsText;
    form.submit();
    form.action = action;
  });
}

function enablePasteForm(form) {
  const { log, file } = form.elements;
  const button = form.querySelector("[data-busy]");
  const label = button.textContent;

  function showChoice() {
    byId("remove-file").hidden = !file.files.length;
    byId("both").hidden = !(file.files.length && log.value.trim());
  }

  // Any file, a picture too, goes to the server as it is: the server knows the formats and encodings.
  function upload(event, files) {
    if (!files?.length) return;
    event.preventDefault();
    const chosen = new DataTransfer();
    chosen.items.add(files[0]);
    file.files = chosen.files;
    showChoice();
    if (!log.value.trim()) form.requestSubmit();
  }

  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => form.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    form.classList.remove("dropping");
    upload(event, event.dataTransfer.files);
  });
  document.addEventListener("paste", (event) => {
    // Word and chat programs put a picture of the copied text beside the text.
    const isText = event.clipboardData.getData("text/plain").trim() !== "";
    if (!isText) upload(event, event.clipboardData.files);
  });

  form.addEventListener("input", showChoice);
  byId("remove-file").addEventListener("click", () => {
    file.value = "";
    showChoice();
    file.focus();
  });
  log.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    if ([...file.files, new Blob([log.value])].some((part) => part.size > Number(form.dataset.mostBytes))) {
      event.preventDefault();
      Object.assign(byId("problem"), { textContent: form.dataset.tooLarge, hidden: false }).scrollIntoView();
    } else {
      // A picture takes seconds, and a drop sends it without a click.
      button.textContent = byId("announcer").textContent = button.dataset.busy;
    }
  });
  addEventListener("pageshow", () => {
    button.textContent = label;
    showChoice();
  });
}

document.querySelectorAll("[data-copy]").forEach(enableCopying);
document.querySelectorAll("[data-keeps-text]").forEach(keepTextAcrossLanguages);
document.querySelectorAll("#paste").forEach(enablePasteForm);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
