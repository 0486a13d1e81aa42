// What every page gets. The site works without it, in UTC and with the reload button.
"use strict";

const REFRESH_MS = 1500;
const localTime = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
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
      if (!fresh.querySelector("[data-live]")) return location.replace(location.pathname + location.search);
      showLocalTimes(fresh);
      for (const part of parts) {
        const next = fresh.getElementById(part.id);
        if (next && next.innerHTML !== part.innerHTML) part.replaceChildren(...next.childNodes);
      }
    }
  } catch {
    // The arena is out of reach, and may be back by the next try.
  }
  setTimeout(refresh, REFRESH_MS);
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

showLocalTimes(document);
setTimeout(refresh, REFRESH_MS);
