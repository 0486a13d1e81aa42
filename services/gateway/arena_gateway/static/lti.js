// The steps of a launch that need no click. Each has a button too.
"use strict";

const link = document.getElementById("open");
if (link && window.top === window) location.replace(link.href);

if (window.top === window) document.getElementById("enter")?.submit();

document.getElementById("close")?.addEventListener("click", () => {
  (window.opener || window.parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
});
