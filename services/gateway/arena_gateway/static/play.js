// Sends a form marked data-in-place without leaving the page, and puts the answer's #play in place of ours.
// The forms work without it, by loading the page anew.
"use strict";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-in-place]") || event.defaultPrevented) return;
  event.preventDefault();
  const part = document.getElementById("play");
  const body = new URLSearchParams(new FormData(form, event.submitter));
  try {
    // A control named "action" hides the form's own property.
    const reply = await fetch(form.getAttribute("action") ?? location.pathname, { method: "POST", body });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    const next = fresh.getElementById("play");
    if (!reply.ok || !next) return complain(part, fresh.querySelector("main p")?.textContent);
    showLocalTimes(next);
    const chosen = [...part.querySelectorAll("select[id]")].map((select) => [select.id, select.value]);
    part.replaceChildren(...next.childNodes);
    for (const [id, value] of chosen) part.querySelectorAll(`#${id}`).forEach((select) => (select.value = value));
    const same = event.submitter.name === "action" ? ".play-board button, " : "";
    part.querySelector(`${same}[data-in-place] .actions button`)?.focus({ preventScroll: true });
  } catch {
    complain(part);
  } finally {
    form.classList.remove("sending");
  }
});

function complain(part, said) {
  part.querySelector(".play-status").textContent = said ?? "The arena can't be reached. Nothing is lost; try again.";
}
