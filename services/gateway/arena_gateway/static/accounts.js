// Copying a new token. Browsers offer the clipboard only behind TLS or on loopback.
"use strict";

const token = document.getElementById("new-token");
const copy = document.getElementById("copy-token");

token.addEventListener("focus", () => token.select());
token.select();
copy.hidden = !navigator.clipboard;
copy.addEventListener("click", () => navigator.clipboard.writeText(token.value).then(
  () => { copy.textContent = "Copied"; },
  () => token.focus(),
));
