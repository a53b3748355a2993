-- The commands that open a review, and the list of open reviews.
local Review = require('threadhost.review.review')
local comments = require('threadhost.comments')
local revert = require('threadhost.review.revert')
local task = require('threadhost.task')

local M = {}

local reviews = {} ---@type threadhost.Review[]

---@return threadhost.Review[]
local function open_reviews()
  reviews = vim.tbl_filter(function(review)
    return review.tab:is_open()
  end, reviews)
  return reviews
end

---@async
---@param view threadhost.View
---@param scope 'turn'|'thread'|'branch'
---@param turn_id? string
local function open(view, scope, turn_id)
  local review = Review.open(view, scope, turn_id)
  table.insert(reviews, review)
  review:show(1)
  comments.load(view.id)
end

---@async
---@param view threadhost.View
---@param turn? protocol.Turn By default the host's choice
function M.open_turn(view, turn)
  open(view, 'turn', turn and turn.id)
end

---@async
---@param view threadhost.View
function M.open_thread(view)
  open(view, 'thread')
end

---@async
---@param view threadhost.View
function M.open_branch(view)
  open(view, 'branch')
end

---The review in this tab page.
---@return threadhost.Review?
function M.here()
  return vim.iter(open_reviews()):find(function(review)
    return review.tab.page == vim.api.nvim_get_current_tabpage()
  end)
end

---Bring the open reviews up to date.
---@param thread_id? string By default, those of every thread
function M.refresh(thread_id)
  for _, review in ipairs(open_reviews()) do
    if review.view.id == (thread_id or review.view.id) then
      task.run(review.refresh, review)
    end
  end
end

---Draw a thread's comments again in its reviews.
---@param thread_id string
function M.annotate(thread_id)
  for _, review in ipairs(open_reviews()) do
    if review.view.id == thread_id then
      review:annotate()
    end
  end
end

---Revert a turn with no review.
---@async
---@param view threadhost.View
---@param turn? protocol.Turn By default the host's choice
---@param confirm boolean Whether to ask first
function M.revert_turn(view, turn, confirm)
  local params = { threadId = view.id, turnId = turn and turn.id }
  if not confirm then
    revert.apply(params, false)
    return
  end
  revert.run(params, function(preview)
    return ('Revert %s?'):format(Review.title(view, 'turn', preview))
  end)
end

return M
