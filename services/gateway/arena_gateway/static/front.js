// The example is about how a game ends, so it opens there.
document.querySelector('.example button[name="end"]').click();
