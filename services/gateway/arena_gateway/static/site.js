// What every page gets. The site works without it, in UTC and with the reload button.
"use strict";

const REFRESH_MS = 1500;
const RESEND_MS = 5000;
const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}

// Loading the page anew would drop a chosen file, or cut off a form that is on its way.
function isInUse() {
  const chosen = [...document.querySelectorAll("input[type=file]")].some((input) => input.files.length);
  return chosen || document.querySelector("form.sending") !== null;
}

function replacePart(part, next) {
  const stops = () => [...part.querySelectorAll("a, button, [tabindex]")];
  const focused = stops().indexOf(document.activeElement);
  part.replaceChildren(...next.childNodes);
  stops()[focused]?.focus({ preventScroll: true });
}

// A page that is waiting for something marks the parts that change with an id and data-live.
// Once the server stops marking them, the wait is over and the whole page is new.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length) return;
  try {
    const reply = document.hidden ? null : await fetch(location.href);
    if (reply && reply.status < 500) {
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      const isOver = !fresh.querySelector("[data-live]");
      if (isOver && !isInUse()) return location.replace(location.pathname + location.search);
      showLocalTimes(fresh);
      for (const part of parts) {
        const next = fresh.getElementById(part.id);
        if (next && next.innerHTML !== part.innerHTML) replacePart(part, next);
      }
    }
  } catch {
    // The arena is out of reach, and may be back by the next try.
  }
  setTimeout(refresh, REFRESH_MS);
}

// A second click would throw away the answer to the first, which may hold a session or a token's only copy.
// The form opens again by itself, for a reader who stopped the request or came back to the page.
document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = form.dataset.confirm;
  if (form.classList.contains("sending") || (question && !confirm(question))) return event.preventDefault();
  if (form.method !== "post") return;
  form.classList.add("sending");
  setTimeout(() => form.classList.remove("sending"), RESEND_MS);
});

// A refused form answers with the page that it was on. A reload should fetch that page, and not send the form again.
const address = document.querySelector("[data-address]")?.dataset.address;
if (address) history.replaceState(null, "", address);

showLocalTimes(document);
setTimeout(refresh, REFRESH_MS);
