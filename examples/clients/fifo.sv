// A queue of four bytes gives back the one that is watched. With -DROOM=5 it overwrites it.
`ifndef ROOM
`define ROOM 4
`endif
module fifo(input clk, input put, input take, input watch, input [7:0] data);
  reg [7:0] slots [0:3];
  reg [2:0] head = 0, tail = 0;
  reg watching = 0;
  reg [2:0] place;
  reg [7:0] watched;
  wire [2:0] count = head - tail;
  always @(posedge clk) begin
    if (put && count < `ROOM) begin
      slots[head[1:0]] <= data;
      head <= head + 1;
      if (watch && !watching) {watching, place, watched} <= {1'b1, head, data};
    end
    if (take && count != 0) begin
      tail <= tail + 1;
      if (watching && tail == place) watching <= 0;
    end
  end
  always @* if (watching && tail == place) assert(slots[tail[1:0]] == watched);
endmodule
