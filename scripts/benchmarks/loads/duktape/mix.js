function Tree(depth) {
    this.left = depth ? new Tree(depth - 1) : null;
    this.right = depth ? new Tree(depth - 1) : null;
}
Tree.prototype.size = function () {
    return this.left ? 1 + this.left.size() + this.right.size() : 1;
};
function counter() {
    var count = 0;
    return function () { return ++count; };
}

var next = counter(), totals = {}, words = [], caught = 0;
for (var i = 0; i < 300; i++) {
    var word = "w" + (i * 7919 % 101).toString(36);
    words.push(word.toUpperCase());
    totals[word] = (totals[word] || 0) + next();
    try {
        if (i % 25 === 0) throw new RangeError(word);
    } catch (error) {
        caught += error.message.length;
    }
}
var text = words.map(function (word) { return word.slice(1); }).join(" ").replace(/[0-9]+/g, "#");
var copy = JSON.parse(JSON.stringify({totals: totals, words: text.split(" "), tree: new Tree(7)}));
for (var key in copy.totals) delete totals[key];
Duktape.gc();
new Tree(8).size() + caught;
