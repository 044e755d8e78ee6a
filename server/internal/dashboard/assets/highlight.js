// Colours the code of a snippet.
import { h } from "./dom.js";
import { exact } from "./values.js";

const comment = /\/\/.*/;
const string = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/;
const keyword = /await|async|break|catch|const|continue|else|for|function|if|let|new|of|return|throw|try|while/;
const syntax = new RegExp(`(${comment.source})|(${string.source})|\\b(${keyword.source})\\b`);
// Splitting on syntax gives plain text and then its three groups, over and over. These are their classes.
const partClasses = [null, "comment", "string", "keyword"];

const mostCharacters = 6000;

export function highlight(code) {
  if (code.length > mostCharacters) return exact(code);
  return code.split(syntax).map((part, i) => {
    const partClass = partClasses[i % partClasses.length];
    if (!part) return null;
    return partClass ? h(`span.${partClass}`, exact(part)) : exact(part);
  });
}
