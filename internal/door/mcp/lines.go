package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// drain is how long calls may still answer after the input has ended, as it does at once in a shell pipeline.
const drain = 3 * time.Second

// lineConn is the stdio transport. Unlike the SDK's, it answers a bad line and reads on.
type lineConn struct {
	in      *bufio.Reader
	maxLine int
	// refuse records a bad line and words the error.
	refuse    func(tool string, why error) string
	exchanges exchanges

	messages chan jsonrpc.Message
	closed   chan struct{}
	closing  sync.Once

	mu  sync.Mutex
	out io.Writer
	// pending holds what ends the exchange of each request that awaits its answer.
	pending map[jsonrpc.ID]func() (unseen []string)
}

func newLineConn(in io.Reader, out io.Writer, maxLine int, refuse func(string, error) string) *lineConn {
	return &lineConn{
		in: bufio.NewReaderSize(in, 16<<10), out: out, maxLine: maxLine, refuse: refuse,
		messages: make(chan jsonrpc.Message), closed: make(chan struct{}), pending: map[jsonrpc.ID]func() []string{},
	}
}

// Connect implements sdk.Transport. Reading has its own goroutine, because a read of stdin cannot be interrupted.
func (c *lineConn) Connect(context.Context) (sdk.Connection, error) {
	go func() {
		defer close(c.messages)
		for {
			msg, err := c.next()
			if err != nil {
				c.awaitAnswers()
				return
			}
			select {
			case c.messages <- msg:
			case <-c.closed:
				return
			}
		}
	}()
	return c, nil
}

func (c *lineConn) next() (jsonrpc.Message, error) {
	for {
		line, whole, err := c.readLine()
		if len(line) == 0 && err != nil {
			return nil, err
		}
		if len(line) == 0 && whole {
			continue
		}
		code, why := int64(jsonrpc.CodeInvalidRequest), fmt.Errorf("the request is larger than %d KiB", c.maxLine>>10)
		if whole {
			msg, err := jsonrpc.DecodeMessage(line)
			if err != nil {
				why = errors.New("the line is not one JSON-RPC 2.0 message")
			} else if why = c.admit(msg); why == nil {
				return msg, nil
			}
			if !json.Valid(line) {
				code, why = jsonrpc.CodeParseError, errors.New("the line is not valid JSON")
			}
		}
		if err := c.reject(findID(line), &jsonrpc.Error{Code: code, Message: c.refuse("", why)}); err != nil {
			return nil, err
		}
	}
}

// admit notes a request that awaits its answer.
func (c *lineConn) admit(msg jsonrpc.Message) error {
	req, ok := msg.(*jsonrpc.Request)
	if !ok || !req.IsCall() || req.Method == "subscriptions/listen" {
		return nil
	}
	var params struct {
		Name string `json:"name"`
	}
	var calls []string
	if req.Method == "tools/call" {
		if json.Unmarshal(req.Params, &params) != nil || params.Name == "" {
			return errors.New("tools/call needs the tool's name, as a string")
		}
		calls = []string{params.Name}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[req.ID] != nil {
		return errors.New("a request with this id still awaits its answer")
	}
	extra := &sdk.RequestExtra{Header: http.Header{}}
	req.Extra, c.pending[req.ID] = extra, c.exchanges.begin(context.Background(), extra.Header, calls)
	return nil
}

// readLine keeps just the start of a line that is too long.
func (c *lineConn) readLine() (line []byte, whole bool, err error) {
	for size := 0; ; {
		part, err := c.in.ReadSlice('\n')
		if size += len(part); len(line) <= c.maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), size <= c.maxLine, err
		}
	}
}

// findID salvages the id of a broken request, so that its client is not left waiting.
func findID(line []byte) json.RawMessage {
	d := json.NewDecoder(bytes.NewReader(line))
	for start, err := d.Token(); err == nil && start == json.Delim('{'); {
		var key json.Token
		var value json.RawMessage
		if key, err = d.Token(); err == nil {
			err = d.Decode(&value)
		}
		if err == nil && key == "id" && len(value) < 256 && value[0] != '{' && value[0] != '[' {
			return value
		}
	}
	return json.RawMessage("null")
}

// failure is an error whose id may be null, which the SDK cannot write.
type failure struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Error   *jsonrpc.Error  `json:"error"`
}

func (c *lineConn) reject(id json.RawMessage, cause *jsonrpc.Error) error {
	line, err := json.Marshal(failure{"2.0", id, cause})
	if err != nil {
		return err
	}
	return c.writeLine(line, jsonrpc.ID{})
}

func (c *lineConn) awaitAnswers() {
	for end := time.Now().Add(drain); time.Now().Before(end); time.Sleep(2 * time.Millisecond) {
		c.mu.Lock()
		waiting := len(c.pending)
		c.mu.Unlock()
		if waiting == 0 {
			return
		}
	}
}

// Read implements sdk.Connection.
func (c *lineConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case msg, ok := <-c.messages:
		if ok {
			return msg, nil
		}
	case <-c.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

// Write implements sdk.Connection.
func (c *lineConn) Write(_ context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	if response, ok := msg.(*jsonrpc.Response); ok {
		return c.writeLine(line, response.ID)
	}
	return c.writeLine(line, jsonrpc.ID{})
}

func (c *lineConn) writeLine(line []byte, answers jsonrpc.ID) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if end := c.pending[answers]; end != nil {
		for _, tool := range end() {
			c.refuse(tool, errUnseen)
		}
		delete(c.pending, answers)
	}
	_, err := c.out.Write(append(line, '\n'))
	return err
}

// Close implements sdk.Connection.
func (c *lineConn) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return nil
}

// SessionID implements sdk.Connection.
func (*lineConn) SessionID() string { return "" }
