// The name that d3.min.js defines, for the type checker.
declare const d3: any;
